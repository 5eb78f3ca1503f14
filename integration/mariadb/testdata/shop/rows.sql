LOAD DATA LOCAL INFILE 'towns.txt' INTO TABLE shop (town);
INSERT INTO sale (shop_id) VALUES (1);
