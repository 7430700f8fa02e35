"""Requests generated from the OpenAPI description."""

import subprocess
import sys

from tests.server.serving import SERVICE_KEY


def test_schemathesis_finds_no_server_error(served):
    served.memory.add("hello", conversation="0", sender="0", id="0")  # the simplest ids it tries
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {SERVICE_KEY}", "--checks", "not_a_server_error"),
        *("--phases", "fuzzing", "--max-examples", "8", "--seed", "1"),
        *("--exclude-operation-id", "follow_events"),  # it never ends
    ]
    run = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert run.returncode == 0, run.stdout + run.stderr
