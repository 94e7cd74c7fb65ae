"""Runs the adapter once on this machine, in place of a container, and has Harbor validate the trajectory.

It is for smith's tests, whose model is scripted: there is no sandbox here.
Usage: local_trial.py SMITH MODEL LOGS INSTRUCTION
"""

import asyncio
import os
import shutil
import sys
from pathlib import Path, PurePosixPath
from typing import cast

from harbor.agents.installed.base import NonZeroAgentExitCodeError
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.models.agent.context import AgentContext
from harbor.utils.trajectory_validator import TrajectoryValidator

from smith_agent import INSTALL_DIR, Smith


class LocalEnvironment:
    """The part of Harbor's environment that the adapter uses, with a folder for what it installs."""

    def __init__(self, install_dir: Path) -> None:
        self.install_dir = str(install_dir)

    async def upload_file(self, source: Path, target: str) -> None:
        shutil.copyfile(source, target.replace(INSTALL_DIR, self.install_dir))

    async def exec(self, command: str, env: dict[str, str] | None = None, **_: object) -> ExecResult:
        if "command -v" in command:  # Harbor is to find no package manager here
            return ExecResult(return_code=1)
        process = await asyncio.create_subprocess_exec(
            "bash",
            "-c",
            command.replace(INSTALL_DIR, self.install_dir),
            env={name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR")} | (env or {}),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _stderr = await process.communicate()
        return ExecResult(stdout=output.decode(errors="replace"), return_code=await process.wait())


async def trial(binary: str, model: str, logs: Path, instruction: str) -> None:
    # Harbor's own parsing of the model's name would load LiteLLM, which goes online.
    agent = Smith(
        logs,
        model_name=model,
        skip_model_parsing=True,
        environment_logs_dir=PurePosixPath(logs),
        binary=binary,
        max_turns=5,
    )
    environment, context = cast(BaseEnvironment, LocalEnvironment(logs / "installed")), AgentContext()
    await agent.setup(environment)
    try:
        await agent.run(instruction, environment, context)
    except NonZeroAgentExitCodeError as error:
        print("failed:", error)
    agent.populate_context_post_run(context)
    validator = TrajectoryValidator()
    if not validator.validate(logs / "trajectory.json"):
        sys.exit("\n".join(validator.get_errors()))
    print(agent.version(), context.model_dump_json(exclude_none=True))


if __name__ == "__main__":
    asyncio.run(trial(sys.argv[1], sys.argv[2], Path(sys.argv[3]), sys.argv[4]))
