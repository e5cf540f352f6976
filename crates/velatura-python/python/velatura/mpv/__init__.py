"""The script for mpv, and its installer."""
