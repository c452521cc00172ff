-- An account for mcp-db with MCP_DB_READ_ONLY=true. Set the password, the host and the database, then run
-- this as an administrator. Repeat the grant for each allowed database. A bare _ in its name is a wildcard.
CREATE USER 'mcp_reader'@'localhost' IDENTIFIED BY 'change-me';
GRANT SELECT, SHOW VIEW ON `ki\_dev`.* TO 'mcp_reader'@'localhost';

-- To let queries call a stored function, which by default has the rights of its definer:
-- GRANT EXECUTE ON FUNCTION ki_dev.name TO 'mcp_reader'@'localhost';

-- To let db_health see other accounts' transactions and lock waits:
-- GRANT PROCESS ON *.* TO 'mcp_reader'@'localhost';
