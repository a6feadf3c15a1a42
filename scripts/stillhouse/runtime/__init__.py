"""The machine that the code runs on: its hardware, libraries, files and terminal."""
