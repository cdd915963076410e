"""What people look at: one API and one page, with its static export."""
