"""How the flow is doing: lag, losses, group members and metrics."""
