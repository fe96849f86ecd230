"""Builds the files of a release, and tries each as a user would. See docs/releasing.md."""
