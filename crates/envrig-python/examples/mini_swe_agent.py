"""mini-swe-agent with envrig as its shell tool. A list of lines stands in for the model, so this runs offline.

pip install mini-swe-agent
python mini_swe_agent.py 'cd ~/app' 'source .venv/bin/activate' 'which python'
"""

from __future__ import annotations

import sys
from typing import Any

from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.test_models import DeterministicModel, make_output

import envrig


class EnvrigEnvironment(LocalEnvironment):
    def __init__(self, **config: Any) -> None:
        super().__init__(**config)
        self.shell = envrig.Session(cwd=self.config.cwd or ".", set=self.config.env, agent=True)

    def execute(self, action: dict[str, Any], cwd: str = "", *, timeout: int | None = None) -> dict[str, Any]:
        done = self.shell.run(action["command"], cwd=cwd or None, timeout=timeout or self.config.timeout)
        problem = "The command timed out." if done.timed_out else ""
        result = {"output": done.text, "returncode": -1 if done.timed_out else done.status, "exception_info": problem}
        self._check_finished(result)
        return result


if __name__ == "__main__":
    lines = [*sys.argv[1:], "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    model = DeterministicModel(outputs=[make_output(f"$ {line}", [{"command": line}]) for line in lines])
    prompts = {"system_template": "{{ host }}", "instance_template": "{{ task }}"}
    agent = DefaultAgent(model, EnvrigEnvironment(), cost_limit=0, **prompts)
    agent.run("Run the lines.", host=envrig.summary().text)
    for message in agent.messages[2:]:
        print(message["content"])
