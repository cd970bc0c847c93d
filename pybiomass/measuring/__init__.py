"""From images to frames, and from frames to specimens: outline, shape, sinking speed and flags."""
