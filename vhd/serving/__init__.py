"""Environments for agents that bring their own loop: MCP and Gymnasium."""
