-- Makes DSM segments until no slot is left, and returns how many.  They last as long as the session.
CREATE FUNCTION use_up_dsm_slots()
RETURNS integer AS 'MODULE_PATHNAME', 'bd_test_use_up_dsm_slots' LANGUAGE C;

-- Takes what is spare in the main shared memory, until the next restart, and returns the bytes.
CREATE FUNCTION use_up_spare_memory()
RETURNS bigint AS 'MODULE_PATHNAME', 'bd_test_use_up_spare_memory' LANGUAGE C;
