"""What the editor does to a lot: saving drawings, checking them, and arranging plans."""
