-- The application's tables before the released mcp-db made the changes in after.sql.
CREATE TABLE parent (id INT PRIMARY KEY AUTO_INCREMENT, m DECIMAL(6,2), f FLOAT, b BIT(9), l VARCHAR(9) CHARSET latin1,
  s TEXT, bytes BLOB, at DATETIME(3), e ENUM('x', 'y'), touched TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP,
  twice DECIMAL(7,2) AS (m * 2) STORED) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
CREATE TABLE child (parent INT, k CHAR(1), PRIMARY KEY (parent, k),
  FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
CREATE TABLE remark (id BINARY(2) PRIMARY KEY, parent INT,
  FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE SET NULL ON UPDATE CASCADE) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
CREATE TABLE emptied (n INT) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
CREATE TABLE dropped (id INT PRIMARY KEY AUTO_INCREMENT, s VARCHAR(9), KEY (s)) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
CREATE TABLE dropped_too (id INT PRIMARY KEY, dropped INT,
  FOREIGN KEY (dropped) REFERENCES dropped (id)) CHARSET utf8mb4 COLLATE utf8mb4_general_ci;
INSERT INTO parent (id, m, f, b, l, s, bytes, at, e, touched) VALUES
  (1, 1.25, 1.2345678, 257, 'é', '😀', x'00ff', '2026-01-02 03:04:05.678', 'y', FROM_UNIXTIME(1000000000)),
  (2, -3, 1e-20, 0, '', 'a;b', '', '2001-01-01', NULL, FROM_UNIXTIME(1100000000));
INSERT INTO child VALUES (1, 'a'), (1, 'b'), (2, 'a');
INSERT INTO remark VALUES (x'ff00', 1), (x'0001', 2);
INSERT INTO emptied VALUES (1), (1), (NULL);
INSERT INTO dropped VALUES (1, 'quiet');
INSERT INTO dropped_too VALUES (7, 1);
CREATE TRIGGER shout BEFORE INSERT ON dropped FOR EACH ROW SET NEW.s = UPPER(NEW.s);
