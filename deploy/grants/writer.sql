-- An account for all of mcp-db's tools. Set the password, the host and the database, then run this as an
-- administrator. Run it again for each further allowed database.
SET SESSION sql_mode = 'STRICT_ALL_TABLES';
CREATE USER IF NOT EXISTS 'mcp_writer'@'localhost' IDENTIFIED BY 'change-me';
SET @account = "'mcp_writer'@'localhost'", @database = 'ki_dev';

-- A bare _ in a grant's database is a wildcard and must be escaped, except under MySQL's partial_revokes.
SET @wildcards = TRUE /*!80016 AND NOT @@partial_revokes */;
SET @underscore = IF(@wildcards, '\_', '_');
SET @pattern = REPLACE(@database, '_', @underscore);

-- Reads, changes to rows, and changes to the schema. With TRIGGER, mcp-db can tell whether a write can be undone.
SET @rights = 'SELECT, SHOW VIEW, INSERT, UPDATE, DELETE, TRIGGER,
  CREATE, ALTER, DROP, INDEX, CREATE VIEW, REFERENCES, LOCK TABLES, CREATE TEMPORARY TABLES';
SET @grant = CONCAT('GRANT ', @rights, ' ON `', @pattern, '`.* TO ', @account);
PREPARE statement FROM @grant; EXECUTE statement;

-- The same on <database>_mcp, which mcp-db creates for its log, its undo journal and the tables that it keeps.
SET @grant = CONCAT('GRANT ', @rights, ' ON `', @pattern, @underscore, 'mcp`.* TO ', @account);
PREPARE statement FROM @grant; EXECUTE statement;

-- Shows foreign keys from tables that the account can't see, so that no delete cascades into one unnoticed.
-- db_health also uses it, for other accounts' queries, transactions and lock waits.
GRANT PROCESS ON *.* TO 'mcp_writer'@'localhost';

-- Lets SHOW FUNCTION STATUS and SHOW PROCEDURE STATUS list routines. It does not let the account run any.
SET @grant = IF(VERSION() LIKE '%MariaDB%', 'GRANT SELECT ON mysql.proc', 'GRANT SHOW_ROUTINE ON *.*');
SET @grant = CONCAT(@grant, ' TO ', @account);
PREPARE statement FROM @grant; EXECUTE statement;

-- To let queries call a stored function, which by default has the rights of its definer:
-- GRANT EXECUTE ON FUNCTION ki_dev.name TO 'mcp_writer'@'localhost';

-- To let db_health see the costliest queries:
-- GRANT SELECT ON performance_schema.events_statements_summary_by_digest TO 'mcp_writer'@'localhost';
