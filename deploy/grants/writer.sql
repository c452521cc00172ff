-- An account for all of mcp-db's tools. Set the password, the host and the database, then run this as an
-- administrator. Repeat the grants for each allowed database. A bare _ in its name is a wildcard.
-- The undo journal is kept in DB_NAME, and needs no rights beyond these.
CREATE USER 'mcp_writer'@'localhost' IDENTIFIED BY 'change-me';

-- Reads, and changes to rows. With TRIGGER, mcp-db can read a trigger and tell whether a write can be undone.
GRANT SELECT, SHOW VIEW, INSERT, UPDATE, DELETE, TRIGGER ON `ki\_dev`.* TO 'mcp_writer'@'localhost';

-- db_execute, and the copy that it keeps of a dropped or truncated table.
GRANT CREATE, ALTER, DROP, INDEX, CREATE VIEW, REFERENCES, LOCK TABLES ON `ki\_dev`.* TO 'mcp_writer'@'localhost';

-- Shows foreign keys from tables that the account can't see, so that no delete cascades into one unnoticed.
-- db_health also uses it, for transactions and lock waits.
GRANT PROCESS ON *.* TO 'mcp_writer'@'localhost';

-- To let queries call a stored function, which by default has the rights of its definer:
-- GRANT EXECUTE ON FUNCTION ki_dev.name TO 'mcp_writer'@'localhost';
