"""The only code that calls lit: its configurations, its parser and its shell."""
