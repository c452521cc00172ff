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
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci COMMENT='The undo journal of mcp-db';
INSERT INTO `mcp_undo` (`id`, `seq`, `format_version`, `created_at`, `state`, `operation`, `database_name`, `table_name`, `row_count`, `manifest`, `part`, `before_key`, `before_image`, `after_key`, `after_digest`) VALUES (1,0,1,'2027-01-02 08:59:48','done','insert','fixture_database','parent',2,'{\"parts\":[{\"database\":\"fixture_database\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}]}]}',NULL,NULL,NULL,NULL,NULL),
(1,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,0x313B33,0x37306465653236393839616530636561396437313337373134636535663861363235393562326462623439363831383763326363306531373332313566396139),
(1,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,0x313B34,0x31366637383232393337653165383861376336396337373563346638653335646233663665333236333934343439313937626262626337633961666438343139),
(2,0,1,'2027-01-02 08:59:48','done','insert','fixture_database','child',1,'{\"parts\":[{\"database\":\"fixture_database\",\"table\":\"child\",\"key\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}]}]}',0,NULL,NULL,0x312C313B337A,0x38613830343232393631653963313738386132326339366133323738623965323133313864326565376461386334646634613334346635646139363861356466),
(3,0,1,'2027-01-02 08:59:48','done','update','fixture_database','parent',3,'{\"parts\":[{\"database\":\"fixture_database\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}],\"changed\":[\"id\",\"m\",\"f\",\"b\",\"at\",\"touched\",\"l\",\"s\",\"bytes\"]},{\"database\":\"fixture_database\",\"table\":\"child\",\"key\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"changed\":[\"parent\"]}]}',NULL,NULL,NULL,NULL,NULL),
(3,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0x313B31,0x312C342C382C332C32332C31302C342C312C342C323B31312E323500000020CAC0F33F323537323032362D30312D30322030333A30343A30352E36373831303030303030303030322E3530E9F09F988000FF,0x313B39,0x35303339663863656561393236616430353930626162616636366632613561646664663632303162616564366138366661333132326630663334616133613732),
(3,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0x312C313B3161,0x312C313B3161,0x312C313B3961,0x66383131376665313037613365616434623764623663626563363566656566613931616431346139666639396165356332336137613736643965343661353135),
(3,3,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0x312C313B3162,0x312C313B3162,0x312C313B3962,0x38626564343563623237333666396136326561383961376430663166613438346265373135396534356361346233616438356662336463633039326565353835),
(4,0,1,'2027-01-02 08:59:48','done','delete','fixture_database','parent',2,'{\"parts\":[{\"database\":\"fixture_database\",\"table\":\"parent\",\"key\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"}],\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"m\",\"type\":\"decimal(6,2)\",\"form\":\"number\"},{\"name\":\"f\",\"type\":\"float\",\"form\":\"float\"},{\"name\":\"b\",\"type\":\"bit(9)\",\"form\":\"bit\"},{\"name\":\"at\",\"type\":\"datetime(3)\",\"form\":\"printed\"},{\"name\":\"touched\",\"type\":\"timestamp\",\"form\":\"instant\"},{\"name\":\"twice\",\"type\":\"decimal(7,2)\",\"form\":\"number\",\"computed\":true},{\"name\":\"l\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"latin1\"},{\"name\":\"s\",\"type\":\"text\",\"form\":\"text\",\"charset\":\"utf8mb4\"},{\"name\":\"bytes\",\"type\":\"blob\",\"form\":\"bytes\"}]},{\"database\":\"fixture_database\",\"table\":\"child\",\"key\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"fields\":[{\"name\":\"parent\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"k\",\"type\":\"char(1)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}]}]}',NULL,NULL,NULL,NULL,NULL),
(4,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0x313B32,0x312C352C382C312C32332C31302C352C302C332C303B322D332E303000000000A19CC73B30323030312D30312D30312030303A30303A30302E303030313130303030303030302D362E3030613B62,NULL,NULL),
(4,2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,0x312C313B3261,0x312C313B3261,NULL,NULL),
(5,0,1,'2027-01-02 08:59:48','done','truncate','fixture_database','emptied',3,'{\"copies\":[{\"database\":\"fixture_database\",\"table\":\"emptied\",\"copy\":1,\"definition\":\"CREATE TABLE `emptied` (\\n  `n` int(11) DEFAULT NULL\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci\",\"fields\":[{\"name\":\"n\",\"type\":\"int(11)\",\"form\":\"number\"}]}]}',NULL,NULL,NULL,NULL,NULL),
(6,0,1,'2027-01-02 08:59:48','done','drop','fixture_database','dropped',1,'{\"copies\":[{\"database\":\"fixture_database\",\"table\":\"dropped\",\"copy\":1,\"definition\":\"CREATE TABLE `dropped` (\\n  `id` int(11) NOT NULL,\\n  `s` varchar(9) DEFAULT NULL,\\n  PRIMARY KEY (`id`)\\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci\",\"fields\":[{\"name\":\"id\",\"type\":\"int(11)\",\"form\":\"number\"},{\"name\":\"s\",\"type\":\"varchar(9)\",\"form\":\"text\",\"charset\":\"utf8mb4\"}],\"triggers\":[{\"name\":\"shout\",\"statement\":\"CREATE DEFINER=`root`@`localhost` TRIGGER shout BEFORE INSERT ON dropped FOR EACH ROW SET NEW.s = UPPER(NEW.s)\",\"sql_mode\":\"STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION\",\"collation\":\"utf8mb4_general_ci\"}]}]}',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE `mcp_undo_5` (
  `n` int(11) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_undo_5` (`n`) VALUES (1),
(1),
(NULL);
CREATE TABLE `mcp_undo_6` (
  `id` int(11) NOT NULL,
  `s` varchar(9) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_undo_6` (`id`, `s`) VALUES (1,'quiet');
CREATE TABLE `parent` (
  `id` int(11) NOT NULL AUTO_INCREMENT,
  `m` decimal(6,2) DEFAULT NULL,
  `f` float DEFAULT NULL,
  `b` bit(9) DEFAULT NULL,
  `l` varchar(9) CHARACTER SET latin1 COLLATE latin1_swedish_ci DEFAULT NULL,
  `s` text DEFAULT NULL,
  `bytes` blob DEFAULT NULL,
  `at` datetime(3) DEFAULT NULL,
  `touched` timestamp NULL DEFAULT NULL ON UPDATE current_timestamp(),
  `twice` decimal(7,2) GENERATED ALWAYS AS (`m` * 2) STORED,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=10 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `parent` (`id`, `m`, `f`, `b`, `l`, `s`, `bytes`, `at`, `touched`) VALUES (3,1.00,NULL,NULL,NULL,NULL,NULL,NULL,NULL),
(4,NULL,NULL,NULL,NULL,'new',NULL,NULL,NULL),
(9,2.00,0.1,0x0001,'ü',NULL,0x27,'2020-01-01 00:00:00.000','2027-01-02 08:59:48');
SET foreign_key_checks = 1, time_zone = DEFAULT;
