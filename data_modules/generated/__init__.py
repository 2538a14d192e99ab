"""Endless generated images, for what the suite pre-trains itself. They are in no benchmark."""
