-- Every masked value holds the word CANARY, which no reply may show.
CREATE TABLE users (
  id INT PRIMARY KEY, login VARCHAR(40) UNIQUE, password VARCHAR(80), email VARCHAR(80), api_key VARBINARY(40),
  token_type VARCHAR(10), bio TEXT, FULLTEXT (bio)
);
CREATE TABLE orders (id INT PRIMARY KEY, user_id INT, email VARCHAR(80), note VARCHAR(200));
CREATE TABLE posts (id INT PRIMARY KEY, email VARCHAR(80), note VARCHAR(200));
CREATE TABLE accounts (
  id INT PRIMARY KEY, secret VARCHAR(80), old_secret VARCHAR(80) INVISIBLE,
  hint VARCHAR(12) AS (LEFT(secret, 12)) STORED, is_set BOOL AS (secret IS NOT NULL), KEY by_secret (secret)
);
CREATE TABLE grants (
  id INT PRIMARY KEY, token VARCHAR(80) UNIQUE, note TEXT, at TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP
);
CREATE TABLE uses (id INT PRIMARY KEY, held VARCHAR(80), FOREIGN KEY (held) REFERENCES grants (token));
INSERT INTO grants (id, token) VALUES (1, 'CANARY-t1'), (2, 'CANARY-t2');
INSERT INTO users VALUES
  (1, 'ann', 'a-CANARY-1', 'ann@CANARY.example', 'CANARY-k1', 'bearer', 'likes sailing'),
  (2, 'bob', 'a-CANARY-1', 'bob@CANARY.example', NULL, 'bearer', 'likes cycling'),
  (3, 'cy', NULL, NULL, '7 CANARY-k3', 'mac', NULL);
INSERT INTO orders VALUES (1, 1, 'ann@CANARY.example', 'a'), (2, 1, 'ann@CANARY.example', 'm'), (3, 2, 'bob@CANARY.example', 'z');
INSERT INTO posts VALUES (1, 'press@example.org', 'b'), (2, NULL, 'y');
INSERT INTO accounts (id, secret, old_secret) VALUES (1, 'a-CANARY-s', 'CANARY-o');
CREATE VIEW logins AS SELECT id, login, password AS p, email AS contact, UPPER(api_key) AS k, password IS NULL AS is_new FROM users;
CREATE VIEW layered (n, x) AS SELECT id, p FROM logins WHERE login <> '' UNION ALL SELECT id, note FROM posts;
CREATE VIEW parsed AS SELECT id, EXP(1000 + LENGTH(password)) AS x FROM users;
CREATE FUNCTION hash_of(n INT) RETURNS TEXT READS SQL DATA RETURN (SELECT password FROM users WHERE id = n);
CREATE FUNCTION login_of(n INT) RETURNS TEXT READS SQL DATA RETURN (SELECT login FROM users WHERE id = n);
CREATE FUNCTION outer_of(n INT) RETURNS TEXT READS SQL DATA RETURN CONCAT(hash_of(n), '');
