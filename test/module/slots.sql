CREATE FUNCTION is_redirected(name text) RETURNS boolean STRICT
AS 'MODULE_PATHNAME', 'bd_test_is_redirected' LANGUAGE C;

CREATE FUNCTION take_sem_wait() RETURNS boolean
AS 'MODULE_PATHNAME', 'bd_test_take_sem_wait' LANGUAGE C;
