import os

import pytest

# gRPC's preparation for a fork can deadlock, and the tests fork only to start another program.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

pytest.register_assert_rewrite("tests.harness")
