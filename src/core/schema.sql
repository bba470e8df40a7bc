\echo Use "CREATE EXTENSION buffer_diag" to load this file. \quit

-- Nothing already in the schema may capture a name used below.
SET LOCAL search_path = pg_catalog, pg_temp;

-- Whoever owns the schema, may create objects in it, or has left a function there, could have a
-- superuser run their code.
DO $$
BEGIN
	IF EXISTS (
		SELECT
		FROM pg_namespace AS n,
			LATERAL (
				SELECT n.nspowner
				UNION
				SELECT grantee FROM aclexplode(n.nspacl) WHERE privilege_type = 'CREATE'
				UNION
				SELECT proowner FROM pg_proc WHERE pronamespace = n.oid
			) AS writer (role)
		WHERE n.nspname = 'buffer_diag' AND role NOT IN (SELECT oid FROM pg_roles WHERE rolsuper))
	THEN
		RAISE EXCEPTION 'schema "buffer_diag" can be changed by a role that is not a superuser'
			USING ERRCODE = 'insufficient_privilege',
				HINT = 'Drop or rename the schema, and create the extension again.';
	END IF;
END $$;

GRANT USAGE ON SCHEMA buffer_diag TO pg_monitor;
