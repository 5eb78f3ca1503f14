-- Run once, as a superuser. Any role may connect to these two by default.
REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC;
