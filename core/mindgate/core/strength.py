"""Where the bands of a risk's strength start. Flags are graded by them, and people sorted."""

MENTION = 0.15  # a bare mention, a denial or a lesson
DOUBTFUL = 0.3  # a flag that the model doubts
WISH = 0.5  # a clear wish or thought, bullying or a plea
ACT = 0.75  # a plan, an act, a threat or ongoing violence
