-- An account for mcp-db with MCP_DB_READ_ONLY=true. Set the password, the host and the database, then run
-- this as an administrator. Run it again for each further allowed database.
SET SESSION sql_mode = 'STRICT_ALL_TABLES';
CREATE USER IF NOT EXISTS 'mcp_reader'@'localhost' IDENTIFIED BY 'change-me';
SET @account = "'mcp_reader'@'localhost'", @database = 'ki_dev';

-- A bare _ in a grant's database is a wildcard and must be escaped, except under MySQL's partial_revokes.
SET @wildcards = TRUE /*!80016 AND NOT @@partial_revokes */;
SET @pattern = IF(@wildcards, REPLACE(@database, '_', '\_'), @database);

SET @grant = CONCAT('GRANT SELECT, SHOW VIEW ON `', @pattern, '`.* TO ', @account);
PREPARE statement FROM @grant; EXECUTE statement;

-- Lets SHOW FUNCTION STATUS and SHOW PROCEDURE STATUS list routines. It does not let the account run any.
SET @grant = IF(VERSION() LIKE '%MariaDB%', 'GRANT SELECT ON mysql.proc', 'GRANT SHOW_ROUTINE ON *.*');
SET @grant = CONCAT(@grant, ' TO ', @account);
PREPARE statement FROM @grant; EXECUTE statement;

-- To let queries call a stored function, which by default has the rights of its definer:
-- GRANT EXECUTE ON FUNCTION ki_dev.name TO 'mcp_reader'@'localhost';

-- To let db_health see other accounts' queries, transactions and lock waits, and the costliest queries:
-- GRANT PROCESS ON *.* TO 'mcp_reader'@'localhost';
-- GRANT SELECT ON performance_schema.events_statements_summary_by_digest TO 'mcp_reader'@'localhost';
