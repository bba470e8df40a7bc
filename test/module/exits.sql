-- When this session ends, its wait event stays set to Extension.
CREATE FUNCTION exit_in_a_wait() RETURNS void
AS 'MODULE_PATHNAME', 'bd_test_exit_in_a_wait' LANGUAGE C;
