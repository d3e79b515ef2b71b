"""Find the court: a network proposes landmarks, and a fit to the painted lines decides."""
