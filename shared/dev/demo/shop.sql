CREATE TABLE customers (
  id INT PRIMARY KEY AUTO_INCREMENT,
  name VARCHAR(80) NOT NULL,
  city VARCHAR(80) NOT NULL
);
CREATE TABLE products (
  id INT PRIMARY KEY AUTO_INCREMENT,
  name VARCHAR(80) NOT NULL,
  price DECIMAL(8,2) NOT NULL
);
CREATE TABLE orders (
  id INT PRIMARY KEY AUTO_INCREMENT,
  customer_id INT NOT NULL,
  product_id INT NOT NULL,
  quantity INT NOT NULL,
  placed_at DATETIME NOT NULL,
  FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE,
  FOREIGN KEY (product_id) REFERENCES products (id)
);
INSERT INTO customers (name, city) VALUES ('Corner Café', 'Lyon'), ('Harbour Books', 'Bergen'), ('青葉 Studio', 'Sendai');
INSERT INTO products (name, price) VALUES ('Green tea', 7.90), ('Teapot', 34.50), ('Cup', 6.25);
INSERT INTO orders (customer_id, product_id, quantity, placed_at) VALUES
  (1, 1, 12, '2026-11-02 09:15:00'), (1, 3, 24, '2026-11-02 09:16:00'),
  (2, 2, 1, '2026-11-20 14:40:00'), (3, 1, 5, '2026-12-01 08:05:00');
