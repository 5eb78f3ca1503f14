-- Run once, as root, after the account exists. The gate needs no other rights.
GRANT CREATE USER, CONNECTION ADMIN, PROCESS ON *.* TO 'sqlgate'@'%';
GRANT ALL ON `sg%`.* TO 'sqlgate'@'%' WITH GRANT OPTION;
