"""Runs smith on Harbor's benchmarks, such as Terminal-Bench. See docs/checks.md."""

import json
import shlex
from pathlib import Path
from typing import Annotated, override

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import Cli, InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.trajectories import Trajectory

INSTALL_DIR = "/installed-agent"
SMITH = f"{INSTALL_DIR}/smith"
# The container is the sandbox and is thrown away, and nobody is there to answer a question.
SETTINGS = {"permissions": {"allow": ["*"]}, "undo": {"enabled": False}}


class SmithOptions(InstalledAgentOptions):
    """What `harbor run --agent-kwarg` can set."""

    binary: str = "smith"
    """The path on this machine of a smith that is built for the container."""
    reasoning_effort: Annotated[str | None, Cli("--thinking")] = None
    max_turns: Annotated[int | None, Cli("--max-turns")] = None
    max_cost: Annotated[float | None, Cli("--max-cost")] = None


class Smith(BaseInstalledAgent):
    """smith in print mode."""

    capabilities = AgentCapabilities(atif=True, reasoning_effort=True)
    options_model = SmithOptions
    options: SmithOptions

    @staticmethod
    @override
    def name() -> str:
        return "smith"

    @override
    def get_version_command(self) -> str:
        return f"{SMITH} --version | cut -d ' ' -f 2"

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        binary = Path(self.options.binary).expanduser()
        if not binary.is_file():
            raise FileNotFoundError(f"there is no {binary}; run `make build`, or set --agent-kwarg binary=PATH")
        await environment.upload_file(binary, SMITH)
        await self.exec_as_root(environment, f"chmod 755 {SMITH}")
        if (await environment.exec("test -s /etc/ssl/certs/ca-certificates.crt")).return_code != 0:
            await self.ensure_system_dependencies(environment, ("ca_certificates",))

    @override
    @with_prompt_template
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        provider, _, model = (self.model_name or "").partition("/")
        if not model:
            raise ValueError("name the model as PROVIDER/ID, such as --model anthropic/claude-opus-5-5")
        provider = "google" if provider == "gemini" else provider
        prefix = "GEMINI" if provider == "google" else provider.upper()
        env = {name: value for name in (f"{prefix}_API_KEY", f"{prefix}_BASE_URL") if (value := self._get_env(name))}
        logs = shlex.quote(str(self.environment_logs_dir))
        places = f"--agent-dir {logs}/config --session-dir {logs}/sessions"
        if instruction.startswith("/"):
            instruction = " " + instruction  # or it would be a slash command
        try:
            # Tasks often test a service after the agent has exited, so processes are kept.
            await self.exec_as_agent(
                environment,
                f"mkdir -p {logs}/config && echo {shlex.quote(json.dumps(SETTINGS))} >{logs}/config/settings.json && "
                f"printf %s {shlex.quote(instruction)} | {SMITH} -p - {places} --no-sandbox --keep-processes "
                f"--model {shlex.quote(f'{provider}/{model}')} {self.build_cli_flags()} 2>&1 | tee {logs}/smith.txt",
                env=env,
            )
        finally:  # a run that fails or times out has a trajectory too
            await environment.exec(f"{SMITH} export {places} --format atif >{logs}/trajectory.json")

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        path = self.logs_dir / "trajectory.json"
        if not path.is_file() or path.stat().st_size == 0:
            return
        if totals := Trajectory.model_validate_json(path.read_bytes()).final_metrics:
            context.n_input_tokens = totals.total_prompt_tokens
            context.n_cache_tokens = totals.total_cached_tokens
            context.n_output_tokens = totals.total_completion_tokens
            context.cost_usd = totals.total_cost_usd
