"""What has changed since older runs were stored, so that they compare with new ones."""

# Code hashes of one algorithm that give the same results for the same settings. The first stands for all.
# Add the new hash here after a change that only adds a setting, a preset or a logged number.
# After a change that alters results, the new hash replaces all the others.
SAME_RESULTS: dict[str, tuple[str, ...]] = {
    "a2c": ("d5b98b4677f9", "7fce1a3889a4", "3c6da859d014", "d7edf0d5c987"),
    "alphazero": ("3e7c7bad1100", "c89a23c31d62"),
    "her": ("5164591178ea", "3c14343ad02c"),
    "rainbow": ("3004fab84a84", "951af0e76e24"),
    "sarsa_lambda": ("74ad450521d6", "64561fd91262"),
    "c51": ("e7362989224c", "9701eb888a47", "73305d1996ce"),
    "double_q_learning": ("e9de6616fb5b", "30bc7c64bfc0"),
    "dpo": ("d85f667104f7", "995c0bd5bffd"),
    "dqn": ("9403003c3c53", "44efec260d79", "fab519fa5904", "e3a3cd23b8ec", "a0b2020d9739"),
    "grpo": ("4935e008e7e6", "af7817e32a9a"),
    "hierarchical_dqn": ("6fce81b19edd", "bb7013e74aa5"),
    "mbpo": ("7d1421cb2320", "bcde9374e096"),
    "monte_carlo": ("773fadcc45e6",),
    "pets": ("10bbd5e9411b", "d89859e06ce9"),
    "policy_gradient": ("e77927a9512a", "c10e9f24503c", "76ab06d61c3f"),
    "ppo": ("718705566057", "d6235966b250", "75c8b89da122", "192050eec0ad", "88696ddad265"),
    "pqn": ("f35b630ae069", "15bfdce8b623"),
    "q_learning": ("93f9baf60cfe", "5443081aeb37"),
    "random_agent": ("00df9bfd875c", "f6908d969eae", "e9e439f5f434", "c645b34a2bd5"),
    "sac": ("1a50608f4050", "ad1fc63522ee", "8747d2b69068", "29f136e60644", "48dd91a30540"),
    "sarsa": ("48a59f9987d7", "e95212422d30"),
    "savn": ("1a5d34b51ace", "e5fa1431d8f7"),
    "td3": ("ecb5f96f0e58", "eabc55faaba1", "b8e3794a6f4f"),
    "value_iteration": ("a5698afe21dc", "2b26b17d86fb", "2e6052840cb4"),
}


def standing_for(code_hash: str) -> str:
    """The one hash under which all versions with the same results are stored and compared."""
    return next((hashes[0] for hashes in SAME_RESULTS.values() if code_hash in hashes), code_hash)
