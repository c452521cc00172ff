-- Written by the released binary. Later releases must open it whole, so never regenerate it.
SET foreign_key_checks = 0, time_zone = '+00:00';
CREATE TABLE `child` (
  `parent` int(11) NOT NULL,
  `k` char(1) NOT NULL,
  PRIMARY KEY (`parent`,`k`),
  CONSTRAINT `child_ibfk_1` FOREIGN KEY (`parent`) REFERENCES `parent` (`id`) ON DELETE CASCADE ON UPDATE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `child` (`parent`, `k`) VALUES (3,'z'),
(9,'a'),
(9,'b');
CREATE TABLE `emptied` (
  `n` int(11) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `mcp_log` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `timestamp` datetime NOT NULL DEFAULT current_timestamp(),
  `client_name` varchar(50) NOT NULL,
  `request` text NOT NULL,
  `status` enum('success','error','denied') NOT NULL,
  `duration_ms` int(11) NOT NULL DEFAULT 0,
  `error_message` text DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `mcp_log_timestamp` (`timestamp`),
  KEY `mcp_log_status` (`status`)
) ENGINE=InnoDB AUTO_INCREMENT=11 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_log` (`id`, `timestamp`, `client_name`, `request`, `status`, `duration_ms`, `error_message`) VALUES (1,'2027-01-02 12:34:48','mcp-db','db_update table=parent','success',12,NULL),
(2,'2027-01-02 12:34:48','mcp-db','db_undo undo_id=1','success',13,NULL),
(3,'2027-01-02 12:34:48','mcp-db','db_insert table=parent','success',4,NULL),
(4,'2027-01-02 12:34:48','mcp-db','db_insert table=child select=SELECT 3 AS parent, \'z\' AS k','success',5,NULL),
(5,'2027-01-02 12:34:48','mcp-db','db_update table=parent expressions={\"m\": \"m + 1\"}','success',4,NULL),
(6,'2027-01-02 12:34:48','mcp-db','db_update table=parent','success',9,NULL),
(7,'2027-01-02 12:34:48','mcp-db','db_delete table=parent','success',10,NULL),
(8,'2027-01-02 12:34:48','mcp-db','db_execute statement=TRUNCATE emptied confirm=true','success',9,NULL),
(9,'2027-01-02 12:34:48','mcp-db','db_execute statement=DROP TABLE dropped_too, dropped confirm=true','success',22,NULL),
(10,'2027-01-02 12:34:48','mcp-db','db_select query=DELETE FROM parent','denied',0,'\"DELETE\" is not allowed: only a read is allowed here: SELECT, WITH, VALUES, SHOW, DESCRIBE or EXPLAIN; remove rows with db_delete (position 1: line 1, column 1, at \"DELETE FROM parent\")');
CREATE TABLE `mcp_undo` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `seq` int(11) NOT NULL,
  `format_version` smallint(6) DEFAULT NULL,
  `created_at` datetime DEFAULT NULL COMMENT 'UTC',
  `state` varchar(10) DEFAULT NULL,
  `operation` varchar(10) DEFAULT NULL,
  `database_name` varchar(64) DEFAULT NULL,
  `table_name` text DEFAULT NULL,
  `row_count` bigint(20) DEFAULT NULL,
  `manifest` longtext DEFAULT NULL,
  `part` smallint(6) DEFAULT NULL,
  `before_key` blob DEFAULT NULL,
  `before_image` longblob DEFAULT NULL,
  `after_key` blob DEFAULT NULL,
  `after_digest` varbinary(64) DEFAULT NULL,
  PRIMARY KEY (`id`,`seq`),
  KEY `created_at` (`created_at`)
) ENGINE=InnoDB AUTO_INCREMENT=9 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci COMMENT='The undo journal of mcp-db';
INSERT INTO `mcp_undo` (`id`, `seq`, `format_version`, `created_at`, `state`, `operation`, `database_name`, `table_name`, `row_count`, `manifest`, `part`, `before_key`, `before_image`, `after_key`, `after_digest`) VALUES (1,0,1,'2027-01-02 12:34:48','undone','update','released','parent',1,'{\"parts\":[{\"database\":\"released\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"e\",\"type\":\"enum(\'x\',\'y\')\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}],\"changed\":[\"touched\",\"s\"]}]}',NULL,NULL,NULL,NULL,NULL),
(1,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0x313B32,0x312C352C382C312C32332C31302C352C302C2D312C332C303B322D332E303000000000A19CC73B30323030312D30312D30312030303A30303A30302E303030313130303030303030302D362E3030613B62,0x313B32,0x34353730666665376166653064396163656534646337653737343736643332653931326335646434383637356661633239316231646138343932333238386162),
(2,0,1,'2027-01-02 12:34:48','done','insert','released','parent',2,'{\"parts\":[{\"database\":\"released\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"e\",\"type\":\"enum(\'x\',\'y\')\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}]}]}',NULL,NULL,NULL,NULL,NULL),
(2,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,0x313B33,0x64343539333161363532306436626466333830343733303166666466643438386634653761653964653532643731343837633239306434373864303635376633),
(2,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,0x313B34,0x34383431353365636534626365336238616336386465353536653662613131653664396661653936383539363634326264373333336438313736386138666335),
(3,0,1,'2027-01-02 12:34:48','done','insert','released','child',1,'{\"parts\":[{\"database\":\"released\",\"table\":\"child\",\"key\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}]}]}',NULL,NULL,NULL,NULL,NULL),
(3,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,0x312C313B337A,0x38613830343232393631653963313738386132326339366133323738623965323133313864326565376461386334646634613334346635646139363861356466),
(4,0,1,'2027-01-02 12:34:48','done','update','released','parent',2,'{\"parts\":[{\"database\":\"released\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"e\",\"type\":\"enum(\'x\',\'y\')\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}],\"changed\":[\"m\",\"touched\"]}]}',NULL,NULL,NULL,NULL,NULL),
(4,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0x313B31,0x312C342C382C332C32332C31302C342C312C312C342C323B31312E323500000020CAC0F33F323537323032362D30312D30322030333A30343A30352E36373831303030303030303030322E3530E979F09F988000FF,0x313B31,0x36633837383337316230346332353664336662386131646339396239316532613864326430336663353939303361346631643933303331636261656136383831),
(4,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0x313B32,0x312C352C382C312C32332C31302C352C302C2D312C332C303B322D332E303000000000A19CC73B30323030312D30312D30312030303A30303A30302E303030313130303030303030302D362E3030613B62,0x313B32,0x39646163373533623535623232303464646638616438356364653038333534336264633566333063613135653061333530393561366231353733663530303037),
(5,0,1,'2027-01-02 12:34:48','done','update','released','parent',4,'{\"parts\":[{\"database\":\"released\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"e\",\"type\":\"enum(\'x\',\'y\')\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}],\"changed\":[\"id\",\"f\",\"b\",\"at\",\"touched\",\"l\",\"e\",\"s\",\"bytes\"]},{\"database\":\"released\",\"table\":\"child\",\"key\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"changed\":[\"parent\"]},{\"database\":\"released\",\"table\":\"remark\",\"key\":[{\"name\":\"id\",\"type\":\"binary(2)\",\"form\":\"bytes\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"id\",\"type\":\"binary(2)\",\"form\":\"bytes\"}],\"changed\":[\"parent\"]}]}',NULL,NULL,NULL,NULL,NULL),
(5,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0x313B31,0x312C342C382C332C32332C31302C342C312C312C342C323B31322E323500000020CAC0F33F323537323032362D30312D30322030333A30343A30352E36373831373938383933323838342E3530E979F09F988000FF,0x313B39,0x36623932646663653364393866366139636263656437323338386134663437356565393561393933363465343166323831653439656135323166363431366137),
(5,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0x312C313B3161,0x312C313B3161,0x312C313B3961,0x66383131376665313037613365616434623764623663626563363566656566613931616431346139666639396165356332336137613736643965343661353135),
(5,3,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0x312C313B3162,0x312C313B3162,0x312C313B3962,0x38626564343563623237333666396136326561383961376430663166613438346265373135396534356361346233616438356662336463633039326565353835),
(5,4,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,0x323BFF00,0x312C323B31FF00,0x323BFF00,0x31643137663733333832623638636331306433373662643062393533663666383338353263336165653736353764653664646464616332396431316565366639),
(6,0,1,'2027-01-02 12:34:48','done','delete','released','parent',3,'{\"parts\":[{\"database\":\"released\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"e\",\"type\":\"enum(\'x\',\'y\')\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}]},{\"database\":\"released\",\"table\":\"child\",\"key\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}]},{\"database\":\"released\",\"table\":\"remark\",\"key\":[{\"name\":\"id\",\"type\":\"binary(2)\",\"form\":\"bytes\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"id\",\"type\":\"binary(2)\",\"form\":\"bytes\"}],\"changed\":[\"parent\"]}]}',NULL,NULL,NULL,NULL,NULL),
(6,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0x313B32,0x312C352C382C312C32332C31302C352C302C2D312C332C303B322D322E303000000000A19CC73B30323030312D30312D30312030303A30303A30302E303030313739383839333238382D342E3030613B62,NULL,NULL),
(6,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0x312C313B3261,0x312C313B3261,NULL,NULL),
(6,3,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,0x323B0001,0x312C323B320001,0x323B0001,0x63306462396631323365346263623266643064343162396335336336353164333161613033306166663638663563626638323663326432386337353535316162),
(7,0,1,'2027-01-02 12:34:48','done','truncate','released','emptied',3,'{\"copies\":[{\"database\":\"released\",\"table\":\"emptied\",\"copy\":1,\"definition\":\"CREATE TABLE `emptied` (\\n  `n` int(11) DEFAULT NULL\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci\",\"fields\":[{\"name\":\"n\",\"type\":\"int(11)\",\"form\":\"number\"}]}]}',NULL,NULL,NULL,NULL,NULL),
(8,0,1,'2027-01-02 12:34:48','done','drop','released','dropped_too',2,'{\"copies\":[{\"database\":\"released\",\"table\":\"dropped_too\",\"copy\":1,\"definition\":\"CREATE TABLE `dropped_too` (\\n  `id` int(11) NOT NULL,\\n  `dropped` int(11) DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `dropped` (`dropped`),\\n  CONSTRAINT `dropped_too_ibfk_1` FOREIGN KEY (`dropped`) REFERENCES `dropped` (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci\",\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"dropped\",\"type\":\"int(11)\",\"form\":\"number\"}]},{\"database\":\"released\",\"table\":\"dropped\",\"copy\":2,\"definition\":\"CREATE TABLE `dropped` (\\n  `id` int(11) NOT NULL AUTO_INCREMENT,\\n  `s` varchar(9) DEFAULT NULL,\\n  PRIMARY KEY (`id`),\\n  KEY `s` (`s`)\\n) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci\",\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"s\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"triggers\":[{\"name\":\"shout\",\"statement\":\"CREATE DEFINER=`root`@`localhost` TRIGGER shout BEFORE INSERT ON dropped FOR EACH ROW SET NEW.s = UPPER(NEW.s)\",\"sql_mode\":\"STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_CREATE_USER,NO_ENGINE_SUBSTITUTION\",\"collation\":\"utf8mb4_general_ci\"}]}]}',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE `mcp_undo_7` (
  `n` int(11) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_undo_7` (`n`) VALUES (1),
(1),
(NULL);
CREATE TABLE `mcp_undo_8` (
  `id` int(11) NOT NULL,
  `dropped` int(11) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `dropped` (`dropped`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_undo_8` (`id`, `dropped`) VALUES (7,1);
CREATE TABLE `mcp_undo_8_2` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `s` varchar(9) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `s` (`s`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_undo_8_2` (`id`, `s`) VALUES (1,'quiet');
CREATE TABLE `parent` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `m` decimal(6,2) DEFAULT NULL,
  `f` float DEFAULT NULL,
  `b` bit(9) DEFAULT NULL,
  `l` varchar(9) CHARACTER SET latin1 COLLATE latin1_swedish_ci DEFAULT NULL,
  `s` text DEFAULT NULL,
  `bytes` blob DEFAULT NULL,
  `at` datetime(3) DEFAULT NULL,
  `e` enum('x','y') DEFAULT NULL,
  `touched` timestamp NULL DEFAULT NULL ON UPDATE current_timestamp(),
  `twice` decimal(7,2) GENERATED ALWAYS AS (`m` * 2) STORED,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=10 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `parent` (`id`, `m`, `f`, `b`, `l`, `s`, `bytes`, `at`, `e`, `touched`) VALUES (3,1.00,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL),
(4,NULL,NULL,NULL,NULL,'new',NULL,NULL,NULL,NULL),
(9,2.25,0.1,0x0001,'ü',NULL,0x27,'2020-01-01 00:00:00.000','x','2027-01-02 12:34:48');
CREATE TABLE `remark` (
  `id` binary(2) NOT NULL,
  `parent` int(11) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `parent` (`parent`),
  CONSTRAINT `remark_ibfk_1` FOREIGN KEY (`parent`) REFERENCES `parent` (`id`) ON DELETE SET NULL ON UPDATE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `remark` (`id`, `parent`) VALUES (0x0001,NULL),
(0xFF00,9);
SET foreign_key_checks = 1, time_zone = DEFAULT;
