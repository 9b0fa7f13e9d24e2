"""Claims: read from files, decided, stored as certificates, and checked again."""
