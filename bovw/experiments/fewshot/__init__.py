"""Learning scenes from a few examples: classes are split, episodes are drawn, and a method is scored."""
