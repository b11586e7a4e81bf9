"""Sums up JUnit files in one line.

With SKIPS_FAIL set, a test may be skipped only for what no set-up could give this machine.
"""

import os
import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    skip = case.find("skipped")
    if skip is None:
        return "passed"
    reason = skip.get("message", "")
    if os.environ.get("SKIPS_FAIL") and not reason.startswith("this machine lacks"):
        print(f"{case.get('name')} should not have been skipped: {reason}")
        return "failed"
    return "skipped"


counts = Counter(
    outcome(case) for path in sys.argv[1:] for case in ElementTree.parse(path).iter("testcase")
)
skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
sys.exit(1 if counts["failed"] else 0)
