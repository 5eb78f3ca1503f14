/*M!999999\- enable the sandbox mode */
/*!40101 SET NAMES latin1 */;
SET @@SESSION.SQL_LOG_BIN = 0;
SET @@GLOBAL.GTID_PURGED = '';
DROP DATABASE IF EXISTS shop;
CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;
use shop
GRANT ALL ON shop.* TO clerk;

CREATE SEQUENCE ticket START WITH 100 NOCACHE;
-- This table is called like its database.
CREATE TABLE shop.shop (id INT AUTO_INCREMENT PRIMARY KEY, town VARCHAR(20) UNIQUE, loud VARCHAR(20) AS (UPPER(town)), hidden INT INVISIBLE DEFAULT 7);
CREATE TABLE sale (
    id      INT DEFAULT NEXTVAL(ticket) PRIMARY KEY,
    shop_id INT,
    CONSTRAINT sold_at FOREIGN KEY (shop_id) REFERENCES shop.shop (id)
);
CREATE TABLE log (note TEXT) ENGINE = MyISAM;

DELIMITER $$
CREATE DEFINER = `root`@`localhost` FUNCTION sales(s INT) RETURNS INT READS SQL DATA
BEGIN
    RETURN (SELECT COUNT(*) FROM shop.sale WHERE shop_id = s);
END$$
/*!50003 CREATE*/ /*!50017 DEFINER=root@localhost*/ /*!50003 TRIGGER logged AFTER INSERT ON sale FOR EACH ROW BEGIN
    INSERT INTO log VALUES (CURRENT_USER());
END */$$
DELIMITER ;

CREATE VIEW totals AS SELECT shop.town, sales(shop.id) AS n FROM shop.shop;
CREATE VIEW busy AS SELECT town FROM totals WHERE n > 0;
source rows.sql ;
