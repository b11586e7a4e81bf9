"""The dashboard's npm packages."""

def _npm_packages(ctx):
    for label in [ctx.attr.manifest, ctx.attr.lock]:
        ctx.file(label.name, ctx.read(label))

    # One archive spares Bazel from tracking thousands of files.
    for command in [
        ["npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"],
        ["tar", "--sort=name", "--mtime=@0", "--remove-files", "-cf", "modules.tar", "node_modules"],
    ]:
        result = ctx.execute(command)
        if result.return_code != 0:
            fail("`%s` failed:\n%s" % (" ".join(command), result.stderr))
    ctx.symlink(ctx.which("node"), "node")
    ctx.file("BUILD.bazel", 'exports_files(["modules.tar", "node"])\n')

npm_packages = repository_rule(
    implementation = _npm_packages,
    attrs = {
        "lock": attr.label(allow_single_file = True),
        "manifest": attr.label(allow_single_file = True),
    },
)
