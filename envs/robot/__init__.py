"""A robot arm on ManiSkill: `zoo/StackThreeCube-v0`, and ManiSkill's own tasks. See docs/robot.md.

ManiSkill and torch are imported only when an environment is made.
"""

from .batched import make_batched_stack_threecube_env, single_action_space
from .scripted import ScriptedStacker

__all__ = ["ScriptedStacker", "make_batched_stack_threecube_env", "single_action_space"]
