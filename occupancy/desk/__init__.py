"""What managers do by hand: corrections, closures, audits and invitations."""
