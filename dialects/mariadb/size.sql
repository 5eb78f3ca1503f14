-- information_schema.tables lags far behind for InnoDB, so its files are measured instead.
-- Views, triggers and routines are small, but nothing else bounds how many there are.
SELECT
    (SELECT COALESCE(SUM(file_size), 0) FROM information_schema.innodb_sys_tablespaces WHERE name LIKE CONCAT(?, '/%'))
  + (SELECT COALESCE(SUM(data_length + index_length + 16384), 0) FROM information_schema.tables WHERE table_schema = ? AND engine <> 'InnoDB')
  + (SELECT COALESCE(SUM(LENGTH(view_definition) + 4096), 0) FROM information_schema.views WHERE table_schema = ?)
  + (SELECT COALESCE(SUM(LENGTH(action_statement) + 4096), 0) FROM information_schema.triggers WHERE event_object_schema = ?)
  + (SELECT COALESCE(SUM(COALESCE(LENGTH(routine_definition), 0) + 4096), 0) FROM information_schema.routines WHERE routine_schema = ?)
