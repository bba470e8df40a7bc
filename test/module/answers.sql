-- Appends made-up intervals to the history, each "step" seconds long, the last ending at "ending".
-- Stop the sampler and reset first.  In each, every counter gains 1000 a second, and one of 1000
-- pages and of 50 queries leads.
CREATE FUNCTION fill_history(ending timestamptz, intervals integer, step integer DEFAULT 1)
RETURNS void STRICT AS 'MODULE_PATHNAME', 'bd_test_fill_history' LANGUAGE C;
