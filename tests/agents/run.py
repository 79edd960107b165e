"""Drives each agent before and after `envrig agent setup` and `envrig mcp wrap`, and prints what its commands had."""

import argparse
import json
import re
import shutil
import sys
from pathlib import Path

from agents import AGENTS, Agent
from home import Home
from model import Model, results_in

# Each is a line that prints a word in brackets, and the word that a terminal would give.
STEPS = {
    "nvm's Node": ('echo "<<$(node --version)>>"', "nvm"),
    "a project's variable": ('echo "<<$PROJECT>>"', "shop"),
    "`cd` to another project": ('cd ../blog && echo "<<$PROJECT$ONLY_SHOP>>"; cd ../shop', "blog"),
    "a function": ('echo "<<$(greet)>>"', "hello"),
    "the agent's pager": ('. ~/env/bin/activate; echo "<<${PAGER:-cat}>>"', "cat"),
    "an activation that lasts": ('echo "<<${VIRTUAL_ENV##*/}>>"', "env"),
}
SERVER, SUMMARY, CACHE = "a wrapped server's tool in the first request", "the summary", "no start-up for a command"


def drive(agent: Agent, binary: Path, programs: Path, shell: str, is_set_up: bool) -> dict[str, bool]:
    home, model = Home(binary, shell), Model(agent.tool)
    try:
        command, env = agent.prepare(home, model.url, programs)
        if is_set_up:
            home.envrig("agent", "setup", agent.name)
            home.envrig("mcp", "wrap")
        # As after a reboot.
        home.settle()
        shutil.rmtree(home.root / "run/envrig")
        count = 'echo "<<$(cat ~/shop/starts)>>"'
        model.calls = [agent.call(line) for line in ["sleep 2", count, *(line for line, _ in STEPS.values()), count]]
        output = home.run(command, "shop", env)
        results = results_in(model.requests[-1]) if model.requests else []
        if len(results) != len(model.calls):
            sys.exit(f"{agent.name} ran {len(results)} of {len(model.calls)} commands:\n{output}")
        _, first, *words, last = ("".join(re.findall("<<(.*?)>>", result)) for result in results)
        if "canary" in json.dumps(model.requests):
            sys.exit(f"{agent.name} has sent a token to the model")
        had = {name: word == wanted for (name, (_, wanted)), word in zip(STEPS.items(), words, strict=True)}
        request = json.dumps(model.requests[0])
        return had | {SERVER: "note_with_token" in request, SUMMARY: "[environment]" in request, CACHE: first == last}
    finally:
        model.shutdown()
        home.remove()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("programs", type=Path, help="the folder with the agents and node")
    parser.add_argument("agents", nargs="*", help="all by default")
    parser.add_argument("--shell", choices=["bash", "zsh"], default="bash", help="the user's")
    arguments = parser.parse_intermixed_args()
    agents = [agent for agent in AGENTS if agent.name in (arguments.agents or [agent.name])]
    # Codex takes the account's shell, whatever $SHELL says, and Gemini CLI takes bash.
    without = {("codex", "a function"), ("gemini", "a function")} if arguments.shell == "zsh" else set()
    columns, missing = [], []
    for agent in agents:
        before, after = (
            drive(agent, arguments.binary, arguments.programs, arguments.shell, it) for it in (False, True)
        )
        columns.append({name: " → ".join("yes" if had[name] else "no" for had in (before, after)) for name in after})
        missing += [(agent.name, name) for name in after if not after[name] and (agent.name, name) not in without]
    print("| before → after |", " | ".join(agent.name for agent in agents), "|")
    print("|---" * (len(agents) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
    if missing:
        sys.exit(f"missing after setup: {missing}")


if __name__ == "__main__":
    main()
