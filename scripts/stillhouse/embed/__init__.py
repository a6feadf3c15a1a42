"""The sentence encoder, which aligning, mining and cleaning share."""
