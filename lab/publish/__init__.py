"""The machinery behind `lmbook`. Only the command line is public; these modules may change."""
