"""The code behind Language Models by the Numbers. Import from its modules; nothing is re-exported."""
