"""Stand-ins for programs that tests cannot have: a third party's simulator, and Docker.

python sim_stand_ins.py server PORT [HABIT]
python sim_stand_ins.py docker WORD…
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import rpyc
from rpyc.utils.server import ThreadedServer


class ThirdParty(rpyc.Service):
    """Offers the protocol's three calls, and shares no code with ours. Its clock starts running."""

    def __init__(self, habit):
        self.habit, self.born = habit, time.monotonic()
        self.speed, self.running, self.time, self.asked, self.x = 1, True, 100.0, time.monotonic(), 0

    def tick(self):
        now = time.monotonic()
        if self.running and self.habit != "stuck":
            self.time += (now - self.asked) * self.speed
        self.asked = now

    def exposed_get_time(self):
        self.tick()
        return {"json_data": str(self.time)}

    def exposed_get_state(self):
        self.tick()
        if self.x and self.habit in ("broken", "nan"):
            return {
                "json_data": '{"sim_time": 1, "red": {"un' if self.habit == "broken" else '{"sim_time": NaN}'
            }
        unit = {"ID": 1, "X": self.x, "Y": 0, "Z": 0, "SP": 0, "HX": 0, "LX": 1, "ST": 0, "WH": 1, "TMID": 0}
        empty = self.habit == "empty" or (self.habit == "slow" and time.monotonic() < self.born + 0.5)
        sides = {"red": {"units": [] if empty else [unit], "qb": []}, "blue": {"units": [], "qb": []}}
        return {"json_data": json.dumps({"sim_time": self.time} | sides)}

    def exposed_take_action(self, text):
        self.tick()
        for command in json.loads(text):
            order = command.get("order_name")
            with Path("orders").open("a") as log:
                print(order or command["maintype"], file=log)
            self.speed = command["speed_num"] if order == "SPEED" else self.speed
            self.running = {"RESUME": True, "PAUSE": False}.get(order, self.running)
            self.x = command.get("x", self.x)


def server(port, habit="sound", *rest):
    with Path("servers").open("a") as log:
        print(json.dumps([os.getpid(), *rest]), file=log)
    if habit == "dies":
        sys.exit("no licence")
    time.sleep({"slow": 0.5, "never": 60}.get(habit, 0))
    ThreadedServer(ThirdParty(habit), hostname="127.0.0.1", port=int(port)).start()


def docker(*words):
    """`run` starts what the Dockerfile would, on the published ports. A container's id is its pid."""
    with Path("docker.log").open("a") as log:
        print(json.dumps(words), file=log)
    if words[0] == "rm":
        (name,) = (path for path in Path().glob("env_*") if path.read_text() == words[-1])
        name.unlink()
        os.kill(int(words[-1]), signal.SIGKILL)
        return
    name = Path(words[words.index("--name") + 1])
    if name.exists():
        sys.exit(f'docker: Conflict. The container name "/{name}" is already in use.')
    if words[-1] != "zoo-sim":
        sys.exit(f"Unable to find image '{words[-1]}' locally")
    published = [words[index + 1].split(":") for index, word in enumerate(words) if word == "--publish"]
    for _, port, _ in published:
        try:
            socket.create_server(("127.0.0.1", int(port))).close()
        except OSError:
            sys.exit("docker: port is already allocated")
    outside = {inside: port for _, port, inside in published} | {
        "0.0.0.0": "127.0.0.1",
        "python": sys.executable,
    }
    dockerfile = (Path(__file__).parents[1] / "envs/sim/Dockerfile").read_text()
    command = [outside.get(word, word) for word in json.loads(dockerfile.partition("\nCMD ")[2])]
    variables = os.environ | ({} if "--env" in words else {"ZOO_SIM_TOKEN": ""})
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    container = subprocess.Popen(command, start_new_session=True, env=variables, **quiet)
    name.write_text(str(container.pid))
    print(container.pid)


if __name__ == "__main__":
    {"server": server, "docker": docker}[sys.argv[1]](*sys.argv[2:])
