"""Sharp frames, boundaries and the keyframe trees of Girgensohn, Shipman and Wilcox (ICMR 2011)."""

from vidspot.storyboard.board import TREES, Storyboard, storyboard_of

__all__ = ["TREES", "Storyboard", "storyboard_of"]
