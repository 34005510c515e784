"""The task: red on green, then purple on red."""

from typing import Any

import sapien
import torch
from mani_skill.envs.sapien_env import BaseEnv
from mani_skill.sensors.camera import CameraConfig
from mani_skill.utils.building.actors import build_cube
from mani_skill.utils.sapien_utils import look_at
from mani_skill.utils.scene_builder.table import TableSceneBuilder
from mani_skill.utils.structs.pose import Pose
from torch import Tensor

SIDE = 0.04  # All lengths are in metres.
SIDEWAYS, UPRIGHT = 0.02, 0.005  # How far a cube may be from the place on top of another.
REACHED = 0.025  # Between the fingertips' midpoint and the cube's centre.
STILL = 0.03  # Metres a second. The solver reports up to 0.02 for the top of a stack that does not move.
APART = 0.1  # The least distance between two cubes at the start, so that the open gripper fits between them.
AREA = (0.1, 0.15)  # They start this far from the table's centre at most, along x and y.
STAGES = [f"{verb} {cube}" for cube in ("red", "purple") for verb in ("reach", "grasp", "place", "release")]
_COLOURS = {"green": (0, 0.6, 0.1, 1), "red": (0.9, 0.05, 0.05, 1), "purple": (0.5, 0.1, 0.8, 1)}
_FINGER_TRAVEL = 0.04


class StackThreeCube(BaseEnv):
    """Every tensor has a row for each parallel environment.

    The dense reward is the number of `STAGES` that hold now, plus less than 1 for progress towards the next.
    So the worst step of any stage has a higher reward than the best step of the stage before.
    """

    SUPPORTED_ROBOTS = ("panda",)
    stage_names = STAGES

    def __init__(self, **arguments: Any) -> None:
        super().__init__(robot_uids="panda", **arguments)

    @property
    def _default_human_render_camera_configs(self) -> CameraConfig:
        return CameraConfig(
            "render_camera", look_at([0.45, 0.4, 0.4], [-0.05, 0, 0.12]), 384, 384, 1, 0.01, 100
        )

    def _load_agent(self, options: dict) -> None:
        super()._load_agent(options, sapien.Pose(p=[-0.615, 0, 0]))

    def _load_scene(self, options: dict) -> None:
        self.table = TableSceneBuilder(self, robot_init_qpos_noise=0.02)
        self.table.build()
        self.green, self.red, self.purple = self.cubes = [
            build_cube(
                self.scene, SIDE / 2, colour, name, initial_pose=sapien.Pose(p=[0, APART * index, SIDE])
            )
            for index, (name, colour) in enumerate(_COLOURS.items())
        ]

    def _initialize_episode(self, env_idx: Tensor, options: dict) -> None:
        with torch.device(self.device):
            self.table.initialize(env_idx)
            count = len(env_idx)
            places, crowded = torch.zeros(count, 3, 2), torch.ones(count, dtype=torch.bool)
            while crowded.any():
                places[crowded] = (2 * torch.rand(int(crowded.sum()), 3, 2) - 1) * torch.tensor(AREA)
                crowded = ((places - places.roll(1, dims=1)).norm(dim=2) < APART).any(dim=1)
            for cube, place in zip(self.cubes, places.unbind(1), strict=True):
                half_turn, zero = torch.pi * torch.rand(count), torch.zeros(count)
                turn = torch.stack([half_turn.cos(), zero, zero, half_turn.sin()], dim=1)
                cube.set_pose(Pose.create_from_pq(torch.cat([place, zero[:, None] + SIDE / 2], dim=1), turn))

    def evaluate(self) -> dict[str, Tensor]:
        stage, progress = self._put(self.red, self.green)
        red_released = stage == 4
        if red_released.any():  # Otherwise the result is not needed.
            later, later_progress = self._put(self.purple, self.red)
            stage = torch.where(red_released, 4 + later, stage)
            progress = torch.where(red_released, later_progress, progress)
        if (stage == 8).any():
            still = torch.stack(
                [cube.is_static(lin_thresh=STILL, ang_thresh=0.5) for cube in self.cubes]
            ).all(0)
            stage = stage - ((stage == 8) & ~(still & ~self._holds(self.green))).long()
        return {"stage": stage, "progress": progress * (stage < 8), "success": stage == 8}

    def _put(self, cube: Any, base: Any) -> tuple[Tensor, Tensor]:
        """How many of reach, grasp, place and release hold for this cube, and the progress to the next."""
        position = cube.pose.p
        to_hand = (self.agent.tcp.pose.p - position).norm(dim=1)
        offset = base.pose.p - position
        offset[:, 2] += SIDE
        placed = (offset[:, :2].norm(dim=1) <= SIDEWAYS) & (offset[:, 2].abs() <= UPRIGHT)
        grasped = self._holds(cube, to_hand)
        opening = (self.agent.robot.get_qpos()[:, -2:].mean(dim=1) / _FINGER_TRAVEL).clamp(0, 1)

        stage = torch.where(placed, 4 - grasped.long(), torch.where(grasped, 2, (to_hand <= REACHED).long()))
        distance = torch.where(grasped, offset.norm(dim=1), to_hand)
        return stage, 0.95 * torch.where(placed, opening, 1 - (5 * distance).tanh())

    def _holds(self, cube: Any, to_hand: Tensor | None = None) -> Tensor:
        if to_hand is not None and (to_hand > 2 * SIDE).all():  # Asking for the fingers' forces is slow.
            return torch.zeros_like(to_hand, dtype=torch.bool)
        return self.agent.is_grasping(cube)

    def _get_obs_extra(self, info: dict) -> dict[str, Tensor]:
        hand, (green, red, purple) = self.agent.tcp.pose.raw_pose, (cube.pose.raw_pose for cube in self.cubes)
        ways = {
            "hand_to_red": (hand, red),
            "hand_to_purple": (hand, purple),
            "red_to_green": (red, green),
            "purple_to_red": (purple, red),
        }
        # In decimetres, so that these matter to a new network as much as the joints' angles do.
        return {"hand": hand, "green": green, "red": red, "purple": purple} | {
            name: 10 * (to - start)[:, :3] for name, (start, to) in ways.items()
        }

    def compute_dense_reward(self, obs: Any, action: Tensor, info: dict) -> Tensor:
        return info["stage"] + info["progress"]

    def compute_normalized_dense_reward(self, obs: Any, action: Tensor, info: dict) -> Tensor:
        return self.compute_dense_reward(obs, action, info) / len(STAGES)
