-- A small library. The books and authors are real; the prices and loans are made up.

CREATE TABLE authors (
    id      integer AUTO_INCREMENT PRIMARY KEY,
    name    varchar(100) NOT NULL,
    country varchar(100),
    born    integer,
    died    integer
) DEFAULT CHARSET = utf8mb4;

CREATE TABLE books (
    id        integer AUTO_INCREMENT PRIMARY KEY,
    title     varchar(100) NOT NULL,
    author_id integer,
    published integer,
    language  varchar(100) NOT NULL,
    price     decimal(5, 2) CHECK (price >= 0),
    FOREIGN KEY (author_id) REFERENCES authors (id)
) DEFAULT CHARSET = utf8mb4;

CREATE TABLE loans (
    id       integer AUTO_INCREMENT PRIMARY KEY,
    book_id  integer NOT NULL,
    card     integer NOT NULL,
    borrowed date NOT NULL,
    returned date,
    FOREIGN KEY (book_id) REFERENCES books (id)
) DEFAULT CHARSET = utf8mb4;

CREATE INDEX loans_by_card ON loans (card);

CREATE VIEW on_loan AS
SELECT books.title, loans.card, loans.borrowed
FROM loans JOIN books ON books.id = loans.book_id
WHERE loans.returned IS NULL;

INSERT INTO authors (name, country, born, died) VALUES
    ('Jane Austen', 'England', 1775, 1817),
    ('Charlotte Brontë', 'England', 1816, 1855),
    ('Mary Shelley', 'England', 1797, 1851),
    ('Jules Verne', 'France', 1828, 1905),
    ('Фёдор Достоевский', 'Russia', 1821, 1881),
    ('夏目漱石', 'Japan', 1867, 1916),
    ('Machado de Assis', 'Brazil', 1839, 1908),
    ('Selma Lagerlöf', 'Sweden', 1858, 1940),
    ('Homer', NULL, NULL, NULL),
    ('Emily Dickinson', 'United States', 1830, 1886);

INSERT INTO books (title, author_id, published, language, price) VALUES
    ('Pride and Prejudice', 1, 1813, 'English', 8.50),
    ('Emma', 1, 1815, 'English', 8.50),
    ('Jane Eyre', 2, 1847, 'English', 9.25),
    ('Villette', 2, 1853, 'English', NULL),
    ('Frankenstein', 3, 1818, 'English', 7.00),
    ('Voyage au centre de la Terre', 4, 1864, 'French', 7.00),
    ('L''Île mystérieuse', 4, 1875, 'French', 11.90),
    ('Преступление и наказание', 5, 1866, 'Russian', 12.00),
    ('Братья Карамазовы', 5, 1880, 'Russian', 14.75),
    ('こころ', 6, 1914, 'Japanese', 9.25),
    ('Memórias Póstumas de Brás Cubas', 7, 1881, 'Portuguese', 10.00),
    ('Dom Casmurro', 7, 1899, 'Portuguese', 8.50),
    ('Gösta Berlings saga', 8, 1891, 'Swedish', NULL),
    ('Ὀδύσσεια', 9, NULL, 'Greek', 14.75),
    ('Beowulf', NULL, NULL, 'Old English', 6.40);

INSERT INTO loans (book_id, card, borrowed, returned) VALUES
    (1, 101, '2025-01-08', '2025-01-22'),
    (5, 102, '2025-01-08', '2025-01-15'),
    (8, 103, '2025-01-13', '2025-02-24'),
    (1, 102, '2025-01-27', '2025-02-10'),
    (10, 104, '2025-02-03', '2025-02-17'),
    (3, 101, '2025-02-03', '2025-03-03'),
    (5, 105, '2025-02-14', '2025-02-21'),
    (7, 103, '2025-03-01', '2025-03-29'),
    (14, 101, '2025-03-10', NULL),
    (1, 104, '2025-03-10', '2025-03-24'),
    (12, 102, '2025-03-18', '2025-04-01'),
    (5, 103, '2025-04-02', NULL),
    (3, 105, '2025-04-07', '2025-04-21'),
    (15, 104, '2025-04-07', NULL),
    (8, 102, '2025-04-15', NULL),
    (6, 101, '2025-04-22', '2025-04-29');
