"""The season's report: its matches, and each player's trends and scouting page."""
