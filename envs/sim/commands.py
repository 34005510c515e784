"""The commands that a simulator takes."""

from .protocol import Command


class EnvCmd:
    @staticmethod
    def make_simulation(order_name: str, file_name: str = "", speed_num: float = 0) -> Command:
        """A command to the clock: "SPEED", with simulated seconds per real second, "RESUME" or "PAUSE"."""
        return {
            "maintype": "simulation",
            "order_name": order_name,
            "file_name": file_name,
            "speed_num": speed_num,
        }

    @staticmethod
    def make_move(self_id: int, x: float, y: float) -> Command:
        return {"maintype": "move", "self_id": self_id, "x": x, "y": y}

    @staticmethod
    def make_follow(self_id: int, target_id: int) -> Command:
        """Follows a team-mate, or an opponent for as long as it is in sight."""
        return {"maintype": "follow", "self_id": self_id, "target_id": target_id}

    @staticmethod
    def make_hold(self_id: int) -> Command:
        return {"maintype": "hold", "self_id": self_id}
