"""Gymnasium environments. Importing this package registers them: `gym.make("envs:zoo/Racetrack-v0")`."""

from gymnasium import register

register("zoo/CliffWalking-v0", "envs.cliff_walking:CliffWalking", max_episode_steps=200)
register("zoo/Racetrack-v0", "envs.racetrack:Racetrack", max_episode_steps=200)
register("zoo/Chain-v0", "envs.chain:Chain", max_episode_steps=200)
register("zoo/KeyDoor-v0", "envs.key_door:KeyDoor", max_episode_steps=100)
register("zoo/MaximizationBias-v0", "envs.maximization_bias:MaximizationBias", max_episode_steps=2)
register("zoo/Sim-v0", "envs.sim.view:CaptureTheFlag", max_episode_steps=80)
register("zoo/Navigation-v0", "envs.navigation.env:Navigation", max_episode_steps=50)
register("zoo/StackThreeCube-v0", "envs.robot.single:Robot", max_episode_steps=100)

# Arguments with which an environment starts a program or connects to one.
# A stored run may use them only if the user names the environment again.
_REACHING_OUT = {"zoo/Sim-v0": ("image_name", "volume_list", "command", "address")}
