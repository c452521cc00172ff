-- An account that can add to the audit log and read it, but not change it. The log has a database of its own,
-- out of reach of the other accounts. Set the password and the host, then run this as an administrator.
-- Use it with LOG_DB_NAME=mcp_audit, LOG_DB_USER=mcp_logger and LOG_DB_PASSWORD.
CREATE DATABASE IF NOT EXISTS mcp_audit CHARACTER SET utf8mb4;
CREATE USER 'mcp_logger'@'localhost' IDENTIFIED BY 'change-me';
GRANT CREATE, INSERT, SELECT ON mcp_audit.mcp_log TO 'mcp_logger'@'localhost';
